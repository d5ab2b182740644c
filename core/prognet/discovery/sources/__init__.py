"""Where subnetworks come from. A module that defines `SOURCE` is one."""
