"""The `deep` detector: a pretrained network, fine-tuned on fresh morphs. Only training needs PyTorch."""
