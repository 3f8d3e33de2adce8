breaking_changes:
  - >-
    With two tenants or more, ``plan`` and ``site`` refuse a model in which they meet, and ``verify`` and ``drift`` fail:
    an open default partition, a shared network in which one of them is a full member, or a subnet manager inside a tenant.
    Make the change that the message gives. If they are meant to meet, add ``tenant_not_isolated`` to ``fabric_verify.waivers``.
security_fixes:
  - >-
    A host that moves to another tenant on several planes leaves on all of them before it joins on any, so a subnet manager
    that fails halfway no longer leaves it in two tenants.
