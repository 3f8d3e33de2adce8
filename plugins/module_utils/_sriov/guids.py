def is_function_guid(guid):
    return False
