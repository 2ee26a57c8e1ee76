"""The `deep` detector: a frozen pretrained network, and a last layer that is learnt. Only training needs PyTorch."""
