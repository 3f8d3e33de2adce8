---
minor_changes:
  - UFM - `fingerprint` pins its certificate, for one that is self-signed or made out to another name.
bugfixes:
  - UFM - a new partition has its MTU, rate and service level before its broadcast group is made. Before, the group
    could keep UFM's 2 kB and 2.5 Gb/s until UFM restarted, and a creation that failed halfway needed consent to finish.
  - UFM - members are added and removed by name, and a partition counts as missing only if the listing lacks it too.
    Before, a wrong or partial answer, or another writer, could make a run delete members that it had not seen.
security_fixes:
  - UFM - in a partition, nobody is added or promoted until UFM shows the removals and demotions.
