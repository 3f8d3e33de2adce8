ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: The first release.
    fragments:
    - 1.0.0.yml
    modules:
    - description: Bring up IPoIB in early boot
      name: boot_image
      namespace: ''
    - description: Tell in one call how a host differs from what is wanted
      name: drift_info
      namespace: ''
    - description: Set an NVIDIA adapter's firmware settings
      name: hca_config
      namespace: ''
    - description: Configure IPoIB interfaces
      name: ipoib
      namespace: ''
    - description: Load RDMA kernel modules, now and at boot
      name: kernel_modules
      namespace: ''
    - description: Send test traffic over the fabric
      name: link_test
      namespace: ''
    - description: Set the locked\-memory limit for logins and services
      name: memlock
      namespace: ''
    - description: Run the Omni\-Path fabric manager
      name: opa_fm
      namespace: ''
    - description: Run opensm on this host, or make sure that it does not run
      name: opensm
      namespace: ''
    - description: Wait for RDMA ports to become Active
      name: port_wait
      namespace: ''
    - description: Enable storage protocols over RDMA
      name: protocols
      namespace: ''
    - description: Gather facts about RDMA adapters, ports and interfaces
      name: rdma_facts
      namespace: ''
    - description: Install the inbox, MLNX\_OFED or DOCA\-OFED stack
      name: rdma_stack
      namespace: ''
    - description: Set a RoCE port's version, ToS, flow control and ECN
      name: roce
      namespace: ''
    - description: Add Soft\-RoCE and Soft\-iWARP links
      name: soft_rdma
      namespace: ''
    - description: Make virtual functions with stable GUIDs
      name: sriov
      namespace: ''
    - description: Read an InfiniBand subnet's switches, adapters and cables
      name: topology_info
      namespace: ''
    - description: Name IPoIB interfaces and RDMA devices, and give access to umad
      name: udev_rules
      namespace: ''
    release_date: '2026-12-25'
  1.1.0:
    changes:
      bugfixes:
      - A baseline that is cut off or damaged is refused before any host is contacted,
        and one that could not be compared is an error.
      - A capture whose tabs were lost in a terminal is read whole.
      - A host that moves between tenants keeps its old address while the subnet managers
        cannot give it the new partition.
      - A host whose task fails outside the collection, or that an earlier play lost,
        is an error in the reports, and no longer makes the run skip its partitions,
        order or verification.
      - A management key, or a virtual function, no longer gives ``no_subnet_manager``,
        which now hides findings only on its own plane.
      - A member that would become a limited one is no longer said to lose its place
        in the partition.
      - A port is no longer blamed for a result with a partner whose link is slower.
      - A run that ends early leaves no report from before, and ``rdma_verify`` inside
        ``upgrade`` is a run of its own.
      - A site's ``APT::Get::AutomaticRemove`` and ``APT::Get::Purge`` no longer widen
        a removal, and apt is waited for while another program updates its lists.
      - A site's file keeps its owner, mode and SELinux label when it is edited.
      - A site's own ``fabric_`` variable is refused only if it is a near miss of
        one of the collection's.
      - A stored record of another shape, a YAML anchor that contains itself and ``.inf``
        get a message in place of a traceback. A host's control characters no longer
        reach the terminal.
      - A subnet manager's host that fails an unrelated step no longer holds the other
        managers, and an error that a pending reboot or new partitions can cure is
        no longer final.
      - Broken JSON from ``ip`` is an error. It made every interface look idle, so
        that no consent was asked.
      - DOCA is recognised without ``ofed_info``, which 4.0 lacks.
      - Host patterns mean what they mean to Ansible. ``node[1:16]`` and ``node[12]``
        were read as a shell reads them, and are now refused; write ``~node[12]``.
      - Hosts with a space in their name are provisioned, play variables are each
        host's own, and ``--list-hosts`` lists the hosts.
      - Hosts with a tenant's key at index 0 were taken for limited members, and not
        tested.
      - Of two interfaces with one RoCE address, the one with the subnet is tested.
      - Ports to a host's NVSwitches, and the second device of an XDR port, are no
        longer taken for ports of the fabric.
      - Putting a partition at index 0, or raising a partition's MTU, could cut traffic.
        Both now wait for ``fabric_allow_disruption``.
      - Split cables, and links that run at their baseline's rate, are no longer reported
        as degraded.
      - The last working subnet manager is not rebooted, and its driver is not restarted.
      - Two ``indx0`` keys or two interface names on one port, a datagram MTU above
        4092 under the collection's opensm, and a multicast or loopback subnet are
        refused.
      - When a subnet manager's change fails, the standbys that had changed before
        it get the master's partitions and options again.
      - hca_config - a card that gives only some of its keys is set, with a note.
        Secure Boot is named only when the card cannot be opened.
      - hca_config - a key that another unlocks, such as ``MAX_ACC_OUT_READ`` with
        ``ADVANCED_PCI_SETTINGS``, is set in the same run.
      - hca_config - an Ethernet port in use keeps its type without ``allow_disruption``
        also when its card has no RDMA device.
      - hca_config - an item for all cards sets the keys that each PCI function has
        for itself, such as ``PF_TOTAL_SF`` and the ``LEGACY_BOOT_PROTOCOL`` of ``boot_rom``,
        on every function. It set only the first, so a dual-port card may now need
        a reboot. Two items for one card may differ in such keys.
      - hca_config - an mlx4 card whose ports must be of one type can be switched.
      - hca_config - an mlx4 port that has sensed the wanted type is pinned to it
        without consent, and a card of fixed type accepts that type once for each
        port.
      - hca_config - keys that the firmware tool reads as hexadecimal get the number
        that is meant, also in a rollback. Keys whose values fill a column of an older
        ``mstconfig`` are found.
      - hca_config - on a ConnectX-3 with SR-IOV, whose port types cannot be switched,
        the refusal names ``port_type_array``, and a port that has sensed the wanted
        type is accepted.
      - ipoib - a NetworkManager profile that has another owner or is limited to one
        user, and a bond that monitors no link, are mended.
      - ipoib - a NetworkManager that is told to leave a port alone is passed over,
        or refused with the file that says so.
      - ipoib - a site's configuration is also found by netplan's ``match`` and ``set-name``,
        by a networkd file's address or path, and in files that ``nmcli`` does not
        list.
      - ipoib - adoption keeps an ifcfg file's zone, and the name that a netplan entry
        gave the port.
      - kernel_modules - a file that sorts after the collection's is no longer said
        to be overridden by it.
      - kernel_modules - under NVIDIA's stack, another vendor's Ethernet adapter no
        longer fails the host.
      - memlock - a later file in ``system.conf.d`` is named, and no longer fails
        the module.
      - opa_fm - installing the package no longer deletes a site's own unit file.
      - opensm - NVIDIA's opensm is no longer restarted for raising its priority as
        master.
      - opensm - NVIDIA's routing engines are accepted, and options are checked before
        someone else's daemon is stopped.
      - opensm - a running daemon's arguments are read as it reads them, also abbreviated,
        joined or relative. One in a container is not adopted or discovered.
      - protocols - with nfs-utils before 2.5.3 the NFS server listens on RDMA after
        a reboot too.
      - rdma_facts - ``lid`` and ``sm_lid`` are null until a subnet manager has set
        them.
      - rdma_facts - a Soft-iWARP port without a carrier shows that in ``physical_state``
        too.
      - rdma_stack - DOCA's default key is the one that NVIDIA has signed with since
        2026. The retired one is still trusted where the mirror has it.
      - rdma_stack - ``state=absent`` removes the inbox stack on SLES, where it was
        refused because of ``librdmacm1``.
      - rdma_stack - a ``work_dir`` that is mounted ``noexec`` is named as the reason
        why the installer cannot run.
      - rdma_stack - a default route with several hops, or for IPv6 only, also marks
        the management interface.
      - rdma_stack - a program that manages the fabric, such as ``nvlsm``, leaves
        a reboot pending instead of failing the driver's restart. ``ibacm`` and ``srp_daemon``
        run again after a restart.
      - rdma_stack - a subnet manager that runs from ``/etc/init.d/opensmd`` is enabled
        and started again after a change of stack.
      - rdma_stack - an IPoIB bond, which ``openibd`` deletes as it stops, leaves
        a reboot pending instead of a restart of the driver.
      - rdma_stack - everything that came from the vendor's repository is held from
        updates, and needs no ``allow_removal`` later.
      - rdma_stack - installing DOCA's profile ``roce`` no longer runs the firmware
        updater.
      - rdma_stack - installs the right headers for SUSE's, 64k and UEK kernels.
      - rdma_stack - more packages that NVIDIA's scripts would remove need ``allow_removal``,
        among them ``mvapich2`` and ``qperf`` on EL and SUSE, and ``libarrow`` and
        ``spdk`` on Debian and Ubuntu.
      - rdma_stack - of several DKMS builds of a dependent module, the installed version
        is rebuilt, not the first by name.
      - rdma_stack - on EL and SLES, an upgrade of DOCA within one line, such as 3.2.0
        to 3.2.1, no longer leaves the host without a driver.
      - rdma_stack - on EL and SUSE, packages that NVIDIA's scripts would remove for
        their name, such as OpenHPC's MPI, need ``allow_removal``. They are no longer
        held from updates as the vendor's.
      - rdma_stack - on EL, ``dkms`` no longer brings a part of a newer kernel, a
        missing EPEL is named, and the Perl modules of MLNX_OFED's installer are installed
        first.
      - rdma_stack - on EL, a subnet manager keeps its options and partitions when
        a vendor's opensm replaces the distribution's. It is stopped during that install.
      - rdma_stack - packages can be removed with dnf 5.
      - rdma_stack - refuses ``installer_options`` that need a value. One without
        its value made the check of prerequisites install the stack.
      - rdma_stack - the Secure Boot check follows DKMS's ``mok_certificate``, says
        how to make a missing key, and skips a profile that has no modules.
      - rdma_stack - the check of the kernel that boots next follows ``/etc/default/grub.d``
        and the order of GRUB's menu.
      - rdma_stack - when the rebuild of a dependent DKMS package fails, its previous
        build is installed again. The host was left without it, and so perhaps without
        its GPU driver.
      - rdma_stack - where an NFS server on RDMA or another user keeps a module from
        being unloaded, a reboot is pending and the task no longer fails.
      - rdma_stack - with Secure Boot, a build needs the files of ``MODULE_SIGN_PRIV_KEY``
        and ``MODULE_SIGN_PUB_KEY``. ``WITH_MOD_SIGN`` alone passed the check and
        gave unsigned modules. A host on which shim's validation is off is no longer
        refused.
      - rdma_stack, hca_config - a card that carries the management connection through
        Open vSwitch is recognised. Its driver is not restarted, and an item for all
        cards spares it.
      - roce - ``lossless`` no longer turns ECN off for the other priorities. Where
        it has done so, they return to the driver's default at the next boot; ``ecn``
        keeps them off. Turning one off needs ``allow_disruption``.
      - sriov - a function that is bound to ``pciback`` or ``pci-stub`` counts as
        in use.
      - sriov - a new GUID no longer unbinds a function from ``mlx5_vfio_pci``.
      - sriov - works on a card in switchdev mode, which takes no link policy.
      - topology_info - a cable between two adapters has its rate and both port GUIDs.
      - zypper gets the login of ``proxy``, and a proxy works with a ``repository``
        that has a query.
      - zypper's code 107, for an installed package whose script failed, is no failure.
        A search that fails is no longer taken for an empty one.
      minor_changes:
      - A host uses those of a network's ``rails`` or ``bond`` that its ``fabric_ports``
        defines. A name there may stand for a list of ports, or for ports by card
        model and rate.
      - A network may be rails without a subnet, or a ``tenant``. Planes and networks
        take ``thresholds``, and groups ``fabric_thresholds``.
      - A network's ``zone`` puts its interfaces into a firewalld zone, on every back
        end.
      - A plane may name a ``ufm``, which then gets its partitions over REST.
      - A run has fewer tasks and costs the controller less. ``verify`` takes the
        same number of executions at any size, and needs TCP ports 18515 to 18579
        between the hosts.
      - A run that tests no traffic says ``NOT VERIFIED``, and a dead host recaps
        as unreachable, for which Ansible exits with 4.
      - A test that firewalld keeps out gives one ``firewall_closed`` finding.
      - Bandwidth is held to ``min_bandwidth_of_rate``, and a PCIe link that cannot
        carry its port's rate is an error.
      - Every report counts the ports that are proven, failed and untested. An untested
        port is the error ``port_untested``, which can be waived.
      - Ports without addresses, a bond's spares and routed RoCE ports are tested.
        Without a model, a card, link or address that like hosts have is expected.
      - The manual has a tutorial, everyday tasks and a glossary.
      - The model's problems are told once for each cause, and ``plan`` shows each
        kind of host. New warnings are ``tenant_not_isolated`` and ``opensm_options_unused``.
      - The playbook ``merge`` joins the reports of AWX job slices, and fails if one
        is missing.
      - The playbooks use a newer Python that is installed where the default one is
        too old, or name the package.
      - The playbooks work under Mitogen's strategy.
      - The roles' variables take the model's spellings. Null leaves a module out.
      - The summary and the reports say what changed on which hosts, which subnet
        managers were restarted, and the first differing line of a drifted file.
      - The warning ``number_ambiguous`` names a P_Key without ``0x`` and a host number
        that YAML has read as octal.
      - '``discover`` writes groups and ranges, planes, ports by kind of card, and
        a rule for the addresses with only the exceptions in ``host_vars``.'
      - '``drift`` says whether a host would survive a reboot, and ``site`` lists
        the same as pending. Both name another file, kernel argument, mask or drop-in
        that bars a module, lowers memlock, stops a unit or overrules the network''s
        files.'
      - '``fabric_firmware`` pins firmware by PSID. ``upgrade`` flashes it with ``fabric_allow_flash``.'
      - '``fabric_health_check`` installs a standing check that can drain a node in
        Slurm, and writes metrics for node_exporter.'
      - '``fabric_host_number`` may come from the host''s name or from DNS.'
      - '``fabric_jobs``, ``fabric_lustre`` and ``fabric_host_names`` write the configuration
        of NCCL, UCX and LNet, a hosts file and DNS zones.'
      - '``verify`` and topology_info find adapters on the wrong rail and leaves that
        lack uplinks, take a ``.topo`` or NDT cable plan as the baseline, and list
        the cables to move.'
      - '``verify`` names lost packets, slow paths, failing TCP, wrong routes, rules
        and neighbours, a neighbour table that is too small, keys that a host should
        not hold, limited members that reach each other, a silent subnet manager and
        a fallback from the routing engine.'
      - '``verify`` reads the error counters at both ends of every cable, judges their
        rise, and names the cable. At ``full`` it reads bit error rates and optics.'
      - '``verify`` writes Slurm''s ``topology.conf`` and ``topology.yaml``, and reports
        on GPUDirect.'
      - hca_config - an item without ``adapter`` leaves out, with a note, the card
        that has Ansible's connection or the default route, and a card whose fixed
        port type differs from ``port_types``. Name such a card to set it. What it
        was given before stays.
      - ipoib - ``exact_pkey`` keeps a network on the default partition while another
        key is at index 0.
      - ipoib - ``neighbours`` sizes the kernel's neighbour tables. ``site`` fills
        it in from the model.
      - ipoib - ``partial`` configures the networks that the fabric is ready for,
        though another is not. The playbooks set it.
      - ipoib - an address that is not in the model is listed as pending, unless a
        failover service runs. It is still left alone.
      - ipoib - on a host that has no interfaces yet, check mode shows the addresses,
        MTU and back end to come.
      - ipoib - the settings that adoption would drop are named before consent is
        given, and again in the result.
      - ipoib - wicked is a back end, for SLES 15.
      - link_test - new tests ``tcp``, ``query`` and ``isolation``, and the option
        ``paths``. perftest takes a key's index, a traffic class and a service level.
      - opensm - ``stand_in_for`` keeps a master that missed a change from taking
        over. ``site`` sets it, and warns with ``subnet_manager_stale``.
      - opensm - a daemon that runs with other arguments, or started before its file
        was changed by hand, is restarted with ``allow_disruption``.
      - opensm - on an NDR or faster port, an opensm that is not NVIDIA's gets a note,
        and needs ``allow_disruption`` to start beside a working manager.
      - opensm - the member ``ALL_VCAS`` is accepted with NVIDIA's opensm.
      - rdma_facts - each device has its ``product``.
      - rdma_stack - DOCA 2.6 and later is upgraded in place from a repository. A
        wider profile or a new kernel needs no uninstall either.
      - rdma_stack - DOCA's profile ``host-basic`` is accepted.
      - rdma_stack - on EL, refuses a change of stack after which the site's own opensm
        would not find its files.
      - rdma_stack - refuses a ConnectX-4 with DOCA after 2.9, a ConnectX-8 with MLNX_OFED
        or DOCA up to 2.9, and a BlueField-3 with MLNX_OFED. A host that has the version
        already is not affected.
      - rdma_stack - refuses to leave NVIDIA's stack while a subnet manager's partitions
        file has ``ALL_VCAS``.
      - topology_info - ``m_key`` reads a protected fabric, and ``verify`` passes
        the model's.
      release_summary: A pass now means that every port in use carried traffic. The
        model describes whole sites, with rails, tenants and UFM. New are the checks
        of cables and cable plans, a standing check for Slurm and Prometheus, the
        files for NCCL, UCX, Lustre, Slurm and DNS, firmware pins, and EL, SLES and
        firewalld. Models, files and hosts of 1.0.0 need no change.
      security_fixes:
      - Passwords with ``@`` or ``/`` and tokens in URLs, a key on opensm's command
        line or in a comment, and the value of a misspelt key no longer reach plan.json,
        messages, diffs or discover's list.
      - opensm - checking ``routing_engine`` made opensm load the existing ``opensm.conf``,
        and so send its keys to syslog. Look for ``Loading Cached Option`` in the
        logs of a manager that has keys.
    fragments:
    - distributions.yml
    - drift.yml
    - gate.yml
    - hardware.yml
    - owners.yml
    - proof.yml
    - secrets.yml
    - sites.yml
    - stack.yml
    - watching.yml
    modules:
    - description: Hold each card to the firmware that is pinned for its PSID
      name: hca_firmware
      namespace: ''
    - description: Install a standing check of the host's RDMA ports
      name: health_check
      namespace: ''
    - description: Keep the fabric's names in /etc/hosts
      name: hosts_file
      namespace: ''
    - description: Tell NCCL and UCX which devices and partition the jobs use
      name: job_config
      namespace: ''
    - description: Put Lustre's LNet on the fabric's interfaces
      name: lnet
      namespace: ''
    release_date: '2026-12-31'
  2.0.0:
    changes:
      breaking_changes:
      - 'A ``fabric_host_number`` or ``offset`` that YAML reads as octal is refused.
        To upgrade without renumbering, run ``plan`` and write the value that it gives
        for keeping the addresses, as in ``fabric_host_number: 8`` for ``010``. The
        warning ``number_ambiguous`` is no longer given, and a waiver may still name
        it.'
      - 'A ``pkey`` of four digits without ``0x``, or with a leading zero, is refused
        in the model and in every module. It was read as decimal or octal. To upgrade,
        run ``plan`` and write the line that it gives. To keep the partition that
        you have, take the decimal reading (the octal one for an unquoted ``0010``),
        as in ``pkey: "0x03e9"`` for ``1001``.'
      - A ``verify`` that tested no port fails with ``nothing_tested``, also through
        the role ``rdma_verify``, and no waiver changes that. Without a model, a host
        that has only devices which the collection cannot test, such as EFA or usNIC,
        is ``port_untested``. To upgrade, mend what the finding names, or leave those
        hosts out of ``verify``.
      - A change of a port's first key waits in a run that skips the tag ``ipoib``,
        such as the first step of the workflow in slices. Make such a change with
        an unsliced ``site``.
      - A fault of a cable that leads to a host outside the run, or to a port that
        the fabric does not use, is the warning ``foreign_cable`` and no longer an
        error. To have such a cable fail ``verify``, include its host in the run,
        or name its port in a network. Under ``--limit``, a report's ``topology``
        has only the run's hosts.
      - An Ethernet port's ``rate_gbps`` is its interface's speed, which kernels before
        6.6 gave as 100 for most cards above 40 Gb/s. Correct a ``rate_gbps`` or ``expected_rate_gbps``
        that was written to match that.
      - 'Beside tenants, a host that is in no tenant and is no subnet manager no longer
        becomes a full member of a network that has a ``pkey`` and names no members:
        ``plan`` and every other playbook refuse the model. To upgrade, run ``plan``,
        and add the line that it gives to each such network, such as ``members: "heads,storage",
        limited_members: all``. With the same hosts named, no port changes.'
      - In a model without tenants, making all limited members of a partition full
        ones needs ``fabric_allow_disruption`` and a run without ``--limit``, since
        a checkout from before the tenants looks the same. Give both for such a change.
      - On UFM, a run with ``--limit`` that has no earlier ``fabric-output`` adds
        a host to a partition only if the limit has one of the ledger's keepers or
        a member of that partition. The summary names the hosts to add.
      - On a host that uses netplan, the ``ipoib`` module needs PyYAML. netplan brings
        it for ``/usr/bin/python3``. If ``ansible_python_interpreter`` names another
        Python, such as a virtual environment's, run ``pip install PyYAML`` with that
        one first.
      - The ``fabric_addresses`` of a RoCE or iWARP network are shown by ``plan``,
        and compared by ``verify``, ``drift`` and the standing check. They were ignored.
        Correct or remove those that the hosts do not have, and give one for each
        rail.
      - Two networks on one plane whose ``tenant`` names different groups are two
        tenants, even while the groups have the same hosts. To upgrade a model in
        which they are one tenant's, name the same group in both.
      - 'With two tenants or more, ``plan`` and ``site`` refuse a model in which they
        meet, and ``verify`` and ``drift`` fail: an open default partition, a shared
        network in which one of them is a full member, or a subnet manager inside
        a tenant. Make the change that the message gives. If they are meant to meet,
        add ``tenant_not_isolated`` to ``fabric_verify.waivers``.'
      - '``merge`` takes only the reports of this job, where it took any of the last
        12 hours. It goes by the id of the AWX workflow or of the GitHub, GitLab or
        Jenkins pipeline. Without one, slices must follow each other within 5 minutes,
        and ``merge`` within an hour. To upgrade a job with longer pauses, or whose
        ``merge`` runs in another pipeline, give the slices and ``merge`` the same
        ``fabric_job_id``.'
      - '``passed`` is true only if the summary says passed, in the JSON reports,
        for the run and for each host, and in ``fabric_report``. It was also true
        under ``NOT VERIFIED``, as after ``site --check`` or ``--skip-tags verify``.
        The exit code of those runs stays 0. To upgrade a script that means "no error",
        test that the new key ``verdict`` is not ``failed``. Its other values are
        ``passed`` and ``not_verified``.'
      - '``plan`` refuses a port whose name is a typing slip away from one in ``fabric_ports``.
        If an interface really has that name, add it to ``fabric_ports``, as in ``Storage:
        Storage``.'
      - 'hosts_file - changing or removing a name, also by ``state: absent``, waits
        for consent and is returned as pending. To upgrade, give your own tasks and
        ``ipoib_hosts_file`` ``allow_disruption: true``. The playbooks take ``fabric_allow_disruption``.'
      - opensm - adding a port to a partition with ``indx0`` on a running subnet manager
        needs ``allow_disruption``, as in the playbooks. Add that option to a task
        that does so.
      - rdma_host and ipoib roles - on a host where ``when`` skips the whole role,
        the results of its shared execution, such as ``rdma_host_memlock_result``,
        are defined only in that play. In a later play or through ``hostvars``, write
        ``rdma_host_memlock_result | default({})``.
      - udev_rules - no IPoIB port is renamed to a name such as ``eth0``, which an
        Ethernet card may get first at boot. A port that has one keeps it, and is
        pending. Choose another name, such as ``ibr0``, and run with ``allow_disruption``.
      bugfixes:
      - A caller without the run's secret no longer holds up the tests at a host's
        listener.
      - A disk that filled in the middle of a change defeated its rollback. Each file
        that a change replaces or removes now keeps a hidden second name until the
        change ends, so putting it back needs no free space. A disk that was full
        from the start no longer gives "Restoring the previous state failed too".
      - A host that cannot have ``ib0.ffff``, as under wicked or with too long an
        interface name, was refused only after ``indx0`` had cut it off from the default
        partition's network. That is now refused before the key moves. The ``ipoib``
        module refuses ``exact_pkey`` there.
      - A host that moves keeps its old interface when UFM or a subnet manager fails,
        when a tag skips the managers, and in a job slice.
      - A model with a template no longer prints a deprecation warning, nor needs
        a method that ansible-core 2.23 removes.
      - A module's or role's messages no longer name the playbooks' variables, and
        say which role does a missing step.
      - A new MTU, rate or service level on UFM is pending until the fabric shows
        it.
      - A newer Python is found on a host whose Python 3.8 the newest ansible-core
        refuses.
      - A port that no host with working drivers has stops ``site`` and ``upgrade``
        before any host changes. A host that has lost a card still fails alone.
      - A port that waits to join its network's partition is untested, and no longer
        proven.
      - A usNIC port is no longer taken for RoCE.
      - After a ``verify`` that was cut off, the test listener and ``ibping``'s servers
        end within ten minutes. In a large fleet they stayed for days.
      - An empty ``fabric_subnet_managers`` stops no running subnet manager until
        another answers.
      - NetworkManager's unit that makes ``ib0.ffff`` at boot never started on a port
        that udev renames, and did not activate the child that it made.
      - No playbook or role reboots a host into a kernel that lacks its RDMA driver,
        or reboots one whose root is in memory to load what the reboot would throw
        away.
      - Playbooks that contact hosts fail with ``--skip-tags always``, and with ``--start-at-task``
        at one of their later tasks. They did nothing, and passed.
      - The roles ``ipoib`` and ``subnet_manager`` say what to install on a controller
        whose ansible-core is too old.
      - The summary has no note about partitions for a switch's subnet manager if
        the model needs none.
      - UFM - a new partition has its MTU, rate and service level before its broadcast
        group is made. Before, the group could keep UFM's 2 kB and 2.5 Gb/s until
        UFM restarted, and a creation that failed halfway needed consent to finish.
      - UFM - members are added and removed by name, and a partition counts as missing
        only if the listing lacks it too. Before, a wrong or partial answer, or another
        writer, could make a run delete members that it had not seen.
      - Under Mitogen with a ``ControlPath`` in the ssh configuration, a change of
        the interface that carries Ansible was confirmed through the old connection,
        and so stayed although it blocked new logins. Confirming now takes a new login.
      - Under Mitogen, a standby subnet manager was asked with the Python that had
        been discovered on its master, and a Python that is too old gave a traceback.
        A newer one is now looked for, or the remedy is named.
      - Under ifupdown2, ``ib0.ffff`` came back from a boot in datagram mode although
        its network is connected.
      - Under netplan, a bond on the default partition could not be set up once one
        of its ports had another key at index 0.
      - Under netplan, adoption could drop routes and other settings without naming
        them, if the site's entry had them through a YAML alias or from a second file.
        It could also leave an alias without its anchor, and removed the comment above
        the next entry. The files are now read with a YAML parser.
      - Under systemd-networkd and netplan, DHCP on a bond is refused by name, since
        networkd gets no lease on a bond that it has made. Before, the run waited
        and rolled back, and an image was built that came up without the address.
      - Under systemd-networkd and netplan, a bond could come back from a boot without
        its addresses or routes. A bond with fixed addresses now ignores IPv6 router
        advertisements, whose DHCPv6 client was the cause.
      - Under systemd-networkd and netplan, a running bond that has addresses or routes
        from IPv6 router advertisements keeps them until the next boot. networkd cannot
        heed routers on a bond that it has made, so after a boot it never had them.
      - With ``any_errors_fatal``, a failed host no longer fails the sound ones with
        a KeyError. They finish, and the report blames that host.
      - 'With ``mitogen_task_isolation: fork``, a dropped connection killed a change
        halfway. The collection''s modules are no longer forked.'
      - With an ansible-core before 2.16, as pip chooses on EL 9, the collection says
        what to install instead of crashing.
      - With another key at index 0, an ifupdown host lost the default partition's
        network at a boot, unless the subnet manager had configured its port before
        ``ifup`` ran. A unit now makes ``ib0.ffff`` whenever the manager comes. The
        next ``site`` installs it, with no interruption.
      - '``merge`` refuses a report from the future, gives the lowest of the slices''
        levels, and names each report that it left out. It reads a start that has
        a time zone, and names a report that is damaged.'
      - '``teardown`` removes the model''s partitions from UFM without a ledger too,
        and fails if one stays.'
      - boot_image, rdma_stack - a rebuilt initramfs reaches the boot loaders that
        keep a copy, such as Proxmox's.
      - discover - a host that was down or outside ``--limit`` is no longer dropped
        in silence. The model has ``fabric_other_hosts``, and later runs name every
        host that was never read in the warning ``hosts_undiscovered``. Run ``discover``
        again to get that for a model that an earlier release wrote.
      - hca_config - an Ethernet port whose only IPv4 address is link-local is in
        use, and keeps its type without consent.
      - health_check - NHC no longer resumes a faulty node because the check could
        not finish.
      - health_check - a burst of symbol errors drains a node only above 120 in an
        hour.
      - health_check - a fault at boot drains the node also where slurmd starts the
        check only once (``START_ONLY``, ``REBOOT_ONLY``), and a mended node is resumed
        also under ``NONDRAINED_IDLE``.
      - health_check - a network is judged as the ``ipoib`` module last set it up
        where the check was told otherwise, so neither renumbering with ``--tags ipoib``
        nor a pending change drains a sound node. A wrong membership is only a warning
        there.
      - health_check - a node that has been drained and resumed before is drained
        again on a Slurm that still shows its last reason, as 24.11 does without an
        accounting database.
      - health_check - adding, removing or renaming a network no longer resumes a
        node that was drained for another fault.
      - health_check - drops of a link that is up again count against the limit of
        a tenth, so work on the switches no longer leaves every node drained.
      - health_check - the limit of a tenth holds under NHC too. It needs ``sinfo``
        on the node.
      - health_check - the switches of several planes share one time limit, and those
        that were read in time are published.
      - health_check - without networks in the model, RoCE rails are watched also
        on a host that has an InfiniBand card, and an Ethernet port without an address
        is left out where others have one.
      - health_check, verify - outside a traffic test, receive errors and link recoveries
        are only a warning.
      - hosts_file - the names survive a reboot where cloud-init has ``manage_etc_hosts``.
      - ipoib - NetworkManager keeps the addresses while a switch restarts.
      - ipoib - a port that is up only for its P_Key children no longer answers ARP
        for another port's address, and so draws its traffic.
      - ipoib - a port's connected mode survives a reboot under systemd-networkd 252,
        which ignores that setting.
      - ipoib - a rail without a carrier no longer takes the traffic of a subnet that
        it shares with other rails.
      - ipoib - with cloud-init, SSH and the subnet manager no longer wait two minutes
        for a port that has no carrier.
      - ipoib role - with ``state`` ``absent`` it no longer waits for the ports.
      - job_config - ``NCCL_IB_PKEY`` no longer names another partition after a reboot,
        or after the subnet manager has reordered the ports' keys. The new ``fabricops-rdma-nccl-key.service``
        corrects it, and makes jobs fail while no index is right.
      - job_config - jobs keep their devices and partition when an update of UCX's
        RPM replaces ``/etc/ucx/ucx.conf``. On EL and SUSE the settings are now also
        in ``/usr/etc/ucx/ucx.conf``, which UCX reads next.
      - kernel_modules - on a kernel without its RDMA modules, check mode defers them,
        and the error no longer blames a name.
      - kernel_modules - the initramfs is rebuilt when the parameters of a module
        in it change or go, so that a reboot applies them. The first run also mends
        an image that is stale already.
      - link_test - an ``ibping`` client that has ``server`` and no ``address`` is
        refused with a message. It ended in a traceback.
      - protocols - iSER and SRP targets are restored at boot only once the network
        is online. Before, a portal whose address or adapter came late lost iSER.
      - protocols - iSER and SRP targets that run without their service keep running.
        Before, the module started the service, which deleted them and restored the
        saved ones.
      - protocols - on Debian 13, Intel's E810 and Omni-Path cards get their firmware,
        from ``firmware-intel-misc``.
      - rdma_host role - a result stays ``changed`` after the role's reboot.
      - rdma_stack - DOCA installs with apt beside CUDA's repository, which has another
        ``mft``.
      - rdma_stack - ``dkms`` comes from the distribution, and is neither held nor
        removed with DOCA. The next run releases it where it is held.
      - rdma_stack - ``exclude=kernel*`` in dnf's settings no longer keeps out the
        kernel's headers or ``kernel-mft-dkms``.
      - rdma_stack - a cached build that is unsigned, or signed with another certificate,
        is no longer installed where a signed one is asked for.
      - rdma_stack - an inbox package that DOCA lacks no longer blocks the install
        with dnf or zypper, and a failed install names the packages that do not fit
        together.
      - rdma_stack - under Secure Boot, the installed modules' signatures are read
        before a restart or reboot, and a driver that the kernel would reject fails
        the host.
      - site - a name in ``/etc/hosts`` no longer gets an address that its host does
        not have, and no longer moves to another network without consent.
      - site, plan - the names of a host that the inventory lacks stay in ``/etc/hosts``
        and in ``fabric-output/names`` until ``fabric_prune_members``.
      - sriov - mlx5's virtual functions on Ethernet get a MAC address, and so the
        node GUID that RDMA-CM needs. One that is in use waits for ``allow_disruption``.
      - sriov - the second function of a card that bonds its Ethernet ports gets its
        virtual functions.
      - subnet_manager role - without ``instances``, a new opensm waits for ``adopt``
        if it would give a partition of the play's master other members.
      - udev_rules - on a host with several ports, names such as ``ib0`` reach the
        right port at each boot, whatever the kernel's order. ipoib does the same for
        the names that it finds, so a dead card does not hand its address to the next.
      - upgrade - leaves a host to ``site`` if its port is not yet in a new partition,
        if its network gets another subnet, or if another host has its new address.
        It could leave such a host without a network.
      - verify - a GPU's nearest adapter is one of the fabric's, with or without a
        link. A card outside the fabric could give a GPUDirect warning, and a pulled
        cable made a GPU seem far from its card.
      - verify - a ping no longer proves a port whose host lacks libibverbs or its
        provider. On hosts that are meant to carry IP only, waive ``no_verbs_provider``.
      - verify - a warning about a cable's counters no longer hides an error about
        lost packets or a slow path.
      - verify - link-local IPv4 addresses, rings, meshes and pairs of hosts without
        a switch, ports in a VRF and rails that are routed by their source address
        are tested, and no longer give errors.
      - verify - systemd's default limit of locked memory no longer fails a host whose
        jobs do not inherit it. It is one ``memlock_default_low`` warning for the
        fleet.
      - verify - the hourly allowance of errors also applies during the tests, so
        a single symbol error fails nothing. A few receive errors or link recoveries,
        and one drop of a cable between switches, are warnings.
      - verify - the remedy for an interface that another tool writes is no longer
        to run ``site``.
      - verify - without a model, a host that does not answer counts as one untested
        port.
      - verify - without a model, the port that Ansible comes in by and a management
        bond are not tested as rails where a host has other RoCE ports. Ports that
        share an interface get no RDMA test.
      - verify, health_check - a RoCE network whose address is missing is no longer
        traced to the management port, and a named rail that is missing no longer
        keeps the others from being tested.
      - verify, site, drift, health_check - a device that the fabric does not use
        fails no run and drains no node, whatever is wrong with it. ``verify`` lists
        it in the note ``foreign_device``.
      - verify, topology_info - a port without a LID, silent ports or a time limit
        no longer lose a subnet's counters. They are read switch by switch, several
        at once, and a full member asks if the run has one.
      minor_changes:
      - A firmware pin that matches no card of the fleet is the warning ``firmware_pin_unmatched``.
        The module ``hca_firmware`` returns ``unmatched_pins`` and ``unpinned_cards``,
        and warns if it has both.
      - A model that only sets something up on hosts, such as ``fabric_hca``, needs
        no ``fabric_networks`` and no ``fabric_subnet_managers``. The hosts' interfaces,
        partitions and subnet managers then stay as they are.
      - A pending change of a partition is one entry that names its hosts, with the
        GUIDs under ``members``. What waits on several hosts, rails or cards is one
        line in the summary, and counts once there and in ``fabric_report``.
      - A port that holds two tenants' keys, or a tenant's port that is a full member
        beside another tenant, fails ``site`` too. One run with ``fabric_allow_disruption``
        finishes what 1.1.0 left half made.
      - A tenant whose group exists and is empty is a tenant with no hosts.
      - CHANGED no longer cuts its lines off, and leaves out the collection's own
        records.
      - Each role has a README with whole plays to copy, and ``ansible-doc -t role``
        describes each variable.
      - Outside the collection's playbooks, whatever a module or role leaves pending
        is a warning that names the option to set.
      - The changing modules and the roles find a newer Python on a host whose default
        one is too old, as the playbooks do.
      - The role ``rdma_verify`` registers ``rdma_verify_result``, with ``verdict``,
        ``passed`` and ``files``.
      - The summary and the HTML report give like hosts one line, and rows only to
        the ports in use that differ, in rail order. Each port in the JSON report
        has its ``position`` and ``networks``.
      - UFM - `fingerprint` pins its certificate, for one that is self-signed or made
        out to another name.
      - UFM's ledger is kept on the hosts, so a job needs no ``fabric-output`` of
        an earlier one. The first ``site`` copies ``ufm-<plane>.json`` of 1.1.0 there;
        if you have that file, keep it until then.
      - When nothing in a model says which address each host gets, the error gives
        one line to add, worked out from the hosts' ``ansible_host`` or their names.
      - '``site``, ``drift`` and ``verify`` name keys and tenants'' members that the
        model does not account for, with the warnings ``pkey_not_in_model``, ``member_not_in_model``
        and ``partitions_unread``. ``verify`` reads UFM for that.'
      - discover - it writes the model of the hosts that it could read, lists the
        others and exits with 0, where it used to refuse. A script that must know
        can read ``unread`` in ``discover.json``.
      - drift_info - add the option ``next_boot``.
      - examples - ``awx/configure.yml`` creates every AWX object, with a machine
        credential, the consent survey on the workflows, and a volume that keeps the
        reports. The pipelines set up SSH, and keep the counters between runs.
      - ipoib - P_Key children and connected mode work under systemd-networkd and
        netplan before systemd 250, as on Ubuntu 22.04 and DGX OS 6.
      - ipoib - the boot waits up to ``boot_wait`` seconds (``fabric_boot_wait``,
        by default 300) for the fabric's interfaces, before ``network-online.target``
        and remote mounts. Hosts that are running get this without an interruption.
      - kernel_modules, hca_config and lnet - the results ``awaited_parameters``,
        ``differing_parameters``, ``awaiting_power_cycle`` and ``blocking_mounts``
        say what is not loaded yet.
      - link_test - ``idle_limit`` ends the servers when their run gives no sign of
        life.
      - link_test - add ``vrf``, ``routed`` and ``management_address`` to ``tests``,
        and ``vrf`` to ``paths``.
      - link_test - add the test ``resolve``, and ``relays`` in the result's ``paths``.
      - memlock - where sshd does not use ``pam_limits``, its running process gets
        the limit, so that new logins have it without a restart.
      - opensm - the new option ``instances[].ledger_checksum`` takes the ``checksum``
        that ``drift_info`` returns with each ledger.
      - opensm - without ``instances`` it runs one on the cabled port, and beside
        another master only with ``adopt``.
      - playbooks - ``fabric_max_down`` is a number of hosts, or a share such as ``5%``.
        Up to it, hosts that do not answer are the one warning ``hosts_down``, and
        ``site``, ``verify``, ``drift`` and ``upgrade`` go on and exit with 0. ``merge``
        holds a whole job to it. The default of 0 changes nothing.
      - rdma_facts - an interface has ``vrf`` and ``ethernet_bond`` where they apply.
      - rdma_host and ipoib roles - the modules that need no task of their own share
        one execution, in the order that ``site`` uses, and their variables are checked
        before the first of them runs. Each result is still registered under its name.
      - rdma_host role - ``rdma_host_hca_firmware`` pins the cards' firmware, and
        with ``allow_flash`` flashes it.
      - rdma_stack - a DKMS driver is built aside first, so one that does not compile
        leaves the old stack untouched. ``trial_build`` in ``skip_checks`` saves that
        time.
      - rdma_stack - a vendor's driver is installed for the kernel that boots next.
        With DKMS that interrupts nothing. Prebuilt modules that this kernel lacks
        fail the host.
      - rdma_stack - on cloud images of Ubuntu and EL, the inbox stack brings the
        RDMA modules of the running kernel and of later ones. ``drift`` names a kernel
        that boots next without them.
      - rdma_verify - ``rdma_verify_max_down`` does the same for the role.
      - site - with consent, one host of each kind is rebooted or has its driver restarted
        first. If its ports do not come back, that is the error ``trial_failed``,
        and the other hosts keep their drivers as they are.
      - site, drift and upgrade - a host whose root is in memory gets the warning
        ``root_in_memory``.
      - 'subnet_manager role - ``subnet_manager_opensm: true`` runs opensm on the
        cabled port, and a mapping without ``instances`` may have the keys of that
        one instance. It takes a fabric from a master outside the play only with ``adopt``.
        If no host of the play runs a manager, the role says so.'
      - topology_info - ``counters.unread`` says why each missing port was not read.
      - udev_rules - a rule of the site's that leaves the verbs devices to root is
        returned as pending.
      - upgrade - ``update_tasks`` in ``fabric_upgrade`` names a task file of the
        site's that runs on each drained host, to update packages, say. A run that
        stopped goes on with the hosts that have not had it.
      - upgrade - also rolls module parameters, firmware settings, port types, addresses
        and whatever else waits for the consent that it is given, with one reboot
        of a host for all.
      - upgrade - rolls a new kernel. In each batch it drains, builds the driver for
        the kernel that will boot, reboots, tests and resumes.
      - upgrade - rolls new LNet networks on hosts that have Lustre mounted, by the
        drain's unmount or by a reboot.
      - verify - ``memlock_too_low`` also covers the limit of logins, and names the
        file that sets it.
      - verify - ``rping`` and ``ibv_rc_pingpong`` run as user 65534 where ``setpriv``
        is installed.
      - verify - a host whose fabric would be gone after a reboot is the error ``lost_at_boot``,
        or the warning ``boot_in_doubt`` where that is not certain. It needs no model.
      - verify - a plane whose topology could not be read gives the warning ``topology_unread``,
        and unread switches give ``counters_unread``. An adapter that does not answer
        is only a note.
      - verify - a port is proven only if a process of an ordinary user can open its
        device. The findings ``users_denied``, ``users_confined``, ``users_firewalled``,
        ``users_denied_at_boot`` and ``verbs_device_missing`` name the mode, udev
        rule, control group, unit setting or firewall rule in the way. ``site`` looks
        for them too, and the standing check for all but the firewall.
      - verify - the new error ``ports_share_subnet`` names the rules and sysctls
        that ports of one host in one IPv4 subnet lack, on Ethernet and on IPoIB.
      - verify, health_check - a member of a RoCE bond that has no link, is slower
        than another or is outside the LACP aggregator is ``bond_degraded``.
      - verify, health_check - each PCIe link between an adapter and the CPU is judged,
        also above a PCIe switch. ``rdma_facts`` returns them as an adapter's ``bridges``.
      - verify, health_check, kernel_modules - cards of AMD Pensando, HiSilicon and
        Alibaba, and more of Broadcom's, are known. ``module_not_loaded`` names the
        line that bars the module, or says that the kernel has none.
      - verify, site - a host that forwards or proxies between members that the partitions
        keep apart is the error ``partitions_joined`` or the warning ``forwarding_open``.
        Name a deliberate gateway in the network's ``routes``. ``isolation_broken``
        names the forwarding host and its setting.
      - verify, site - each address is asked for by ARP or neighbour discovery as
        a new peer would, and limited members are pinged too. A host that only warm
        neighbour tables reach is the error ``address_unresolved``, which names the
        setting. Reports list the tests ``resolve``, ``resolve6``, ``inbound_ping``
        and ``inbound_ping6``.
      release_summary: 'Access fails closed: no half-made change lets one tenant reach
        another, and UFM needs no folder on the controller. Read the breaking changes
        before the first run; ``plan`` finds those that concern the model.'
      security_fixes:
      - A host that moves to another tenant on several planes leaves on all of them
        before it joins on any, so a subnet manager that fails halfway no longer leaves
        it in two tenants.
      - A password or token in a URL of ``rdma_stack``, ``hca_firmware`` or ``drift_info``
        no longer shows in Ansible's verbose output or in the host's journal. One
        with a ``/`` in a firmware image's or a signing key's URL is refused, as in
        the others.
      - A run that is killed no longer leaves opensm's keys, UFM's token or a URL's
        password in Ansible's temporary folder on the controller. The run's state
        is encrypted there, under a key that is only in memory.
      - A subnet manager takes only partitions that were worked out from the ledger
        that it has now, so overlapping runs delete no member.
      - An older ledger on another subnet manager no longer brings back a membership
        that was taken away.
      - No half-made change lets one tenant reach another. A host that still holds
        a tenant's key gains nothing, a move is one step, a model from before the
        tenants promotes nobody, and a closed default partition stays closed.
      - On UFM, a partition that the ledger lacks and that has any unknown port needs
        ``fabric_adopt``.
      - UFM - in a partition, nobody is added or promoted until UFM shows the removals
        and demotions.
      - With consent a host loses a membership whether or not it answers, and a renamed
        machine is known by its GUID.
      - opensm, drift_info - a key that is given under an instance's ``options``,
        and so refused, no longer shows in the host's journal or in verbose output.
    fragments:
    - addressing.yml
    - ambiguous-numbers.yml
    - boot.yml
    - boundaries.yml
    - callers.yml
    - command-lines.yml
    - first-key-at-boot.yml
    - foreign.yml
    - full-disk.yml
    - gpu-nearest.yml
    - guests.yml
    - host-names.yml
    - hosts-down.yml
    - install.yml
    - kernel.yml
    - link-test-address.yml
    - mend.yml
    - misnamed-ports.yml
    - misplaced-key.yml
    - mitogen.yml
    - mode.yml
    - nccl-key-index.yml
    - netplan.yml
    - networkd-bonds.yml
    - new-peers-next-boot-relays.yml
    - ordinary-users.yml
    - readers.yml
    - roles.yml
    - roll.yml
    - secrets.yml
    - signed-builds.yml
    - small-models.yml
    - standing-check.yml
    - subnet-counters.yml
    - templating.yml
    - tenants.yml
    - test-servers.yml
    - ucx-update.yml
    - ufm-requests.yml
    - verdict.yml
    release_date: '2027-01-04'
