bugfixes:
  - job_config - ``NCCL_IB_PKEY`` no longer names another partition after a reboot, or after the subnet manager has reordered
    the ports' keys. The new ``fabricops-rdma-nccl-key.service`` corrects it, and makes jobs fail while no index is right.
