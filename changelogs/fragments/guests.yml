bugfixes:
  - protocols - iSER and SRP targets are restored at boot only once the network is online. Before, a target whose address or adapter came late was left out.
  - protocols - iSER and SRP targets that run without their service keep running. Before, the module started the service, which deleted them and restored the saved ones.
