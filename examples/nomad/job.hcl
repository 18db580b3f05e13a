job "shop" {
  datacenters = ["dc1"]

  group "api" {
    network {
      mode = "bridge"
    }

    service {
      name = "shop-api"
      port = "8080"

      connect {
        sidecar_service {}
      }

      check {
        name     = "health"
        type     = "http"
        path     = "/health"
        expose   = true
        interval = "10s"
        timeout  = "2s"
      }
    }

    service {
      name = "shop-search"
      port = "8081"

      connect {
        sidecar_service {}
      }
    }

    task "app" {
      driver = "docker"

      config {
        image = "registry.example/shop/api:1.4.2"
      }
    }
  }
}
