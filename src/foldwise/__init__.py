"""How well will each model do on new data, how sure is that, and is one really better?"""
