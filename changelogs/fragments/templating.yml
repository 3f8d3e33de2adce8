bugfixes:
  - A model with a template no longer prints a deprecation warning, nor needs a method that ansible-core 2.23 removes.
