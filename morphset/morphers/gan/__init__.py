"""GAN morphs and synthetic people. PyTorch is imported only when one of them is made."""
