"""Images, data sets, synthetic symbols and scenes, and model files."""
