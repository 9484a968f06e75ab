// proxy_slice
