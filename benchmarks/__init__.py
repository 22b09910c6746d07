"""Speed beside the peers. `make bench` runs every module here that has a `run`; `make bench ONLY=billiards` runs one."""
