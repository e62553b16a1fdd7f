"""One HTTP client for every service: retries, rate limits, paging and downloads."""
