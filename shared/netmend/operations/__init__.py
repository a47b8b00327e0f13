"""What people ask of netmend, other than a repair."""
