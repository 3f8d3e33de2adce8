bugfixes:
  - health_check - adding, removing or renaming a network no longer resumes a node that was drained for another fault.
  - health_check - drops of a link that is up again count against the limit of a tenth, so work on the switches no longer
    leaves every node drained.
  - health_check - the limit of a tenth holds under NHC too. It needs ``sinfo`` on the node.
  - health_check - NHC no longer resumes a faulty node because the check could not finish.
  - health_check - a network is judged as the ``ipoib`` module last set it up where the check was told otherwise, so neither
    renumbering with ``--tags ipoib`` nor a pending change drains a sound node. A wrong membership is only a warning there.
  - health_check - a burst of symbol errors drains a node only above 120 in an hour.
  - health_check, verify - outside a traffic test, receive errors and link recoveries are only a warning.
