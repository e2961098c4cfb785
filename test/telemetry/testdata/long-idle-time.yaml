# A config file with which a shared pod waits for its next step, however busy the machine is.
podIdleTime: 1m
