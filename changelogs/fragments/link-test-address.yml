---
bugfixes:
  - link_test - an ``ibping`` client that has ``server`` and no ``address`` is refused with a message. It ended in a
    traceback.
