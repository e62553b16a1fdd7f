"""From a brief to a tested branch, and a draft pull request."""
