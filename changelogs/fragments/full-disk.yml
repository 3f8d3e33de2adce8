bugfixes:
  - A disk that filled in the middle of a change defeated its rollback. Each file that a change replaces or removes now
    keeps a hidden second name until the change ends, so putting it back needs no free space. A disk that was full from
    the start no longer gives "Restoring the previous state failed too".
