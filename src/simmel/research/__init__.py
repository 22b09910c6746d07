"""The researcher's loop: experiments, and what is done with them."""
