"""Reviews pull requests on GitHub, and hears what the team says to the findings."""
