"""People check the judge: reviews, and the queues that hand responses out."""
