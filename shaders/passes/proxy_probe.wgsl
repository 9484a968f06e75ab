// proxy_probe
