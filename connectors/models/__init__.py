"""Language models, over OpenAI's protocol or Anthropic's."""
