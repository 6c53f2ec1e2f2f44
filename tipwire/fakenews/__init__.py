"""The fake-news library: recipes made of features and a learner, with one trainer and one evaluator."""
