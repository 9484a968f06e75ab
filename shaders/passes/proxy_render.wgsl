// proxy_render
