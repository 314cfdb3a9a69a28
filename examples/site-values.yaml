# Values for the chart that put the site behind an ingress and its sign-in.
server:
  enabled: true
  ingress:
    enabled: true
    host: gpus.example.com
    className: nginx
    annotations:  # Those by which your ingress controller asks your sign-in proxy.
      nginx.ingress.kubernetes.io/auth-url: https://sign-in.example.com/oauth2/auth
      nginx.ingress.kubernetes.io/auth-signin: https://sign-in.example.com/oauth2/start
  networkPolicy:
    enabled: true
    from:  # Whatever is listed here can skip the sign-in. Add Prometheus, if it scrapes the server.
      - namespaceSelector:
          matchLabels: {kubernetes.io/metadata.name: ingress-nginx}
