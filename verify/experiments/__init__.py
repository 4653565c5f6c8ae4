"""Appendix E. These tests run only on request, with -m digits or -m gpu."""
