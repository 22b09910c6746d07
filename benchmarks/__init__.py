"""Speed beside the peers. `make bench` runs each module that has a `run`; `make bench ONLY=billiards` runs one."""
