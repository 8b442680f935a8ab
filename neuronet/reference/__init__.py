"""The conventional algorithms, written as the literature gives them. They know nothing of the network."""
