"""What a result may say of the scores: everything, or what the rules of a sealed release allow."""
