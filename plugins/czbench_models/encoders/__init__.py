"""Fine-tuning of pretrained transformer encoders."""
