"""Can the class be told without looking for a morph?"""
