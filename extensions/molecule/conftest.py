def pytest_addoption(parser):
    """Molecule passes this for testinfra, which these tests do without."""
    parser.addoption("--ansible-inventory")
    parser.addoption("--connection")
