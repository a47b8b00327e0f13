"""What netmend stores: one file for each record, with its format and its migration."""
