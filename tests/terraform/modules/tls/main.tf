terraform {
  backend "s3" {
    key          = "network/tls.tfstate"
    use_lockfile = true
  }
}

provider "google" {
  project = "acme"
}

variable "min_tls_version" {
  type    = string
  default = "TLS_1_2"
}

resource "google_compute_ssl_policy" "modern" {
  name            = "modern"
  profile         = "MODERN"
  min_tls_version = var.min_tls_version
}
