"""The only code that talks to model providers, and the only importer of their SDKs."""
