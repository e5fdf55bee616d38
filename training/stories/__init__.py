"""The links between articles of one story: the model `links.json`, and the table of stories."""
