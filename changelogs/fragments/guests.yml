bugfixes:
  - protocols - iSER and SRP targets are restored at boot only once the network is online. Before, a portal whose address or adapter came late lost iSER.
  - protocols - iSER and SRP targets that run without their service keep running. Before, the module started the service, which deleted them and restored the saved ones.
