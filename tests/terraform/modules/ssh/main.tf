terraform {
  backend "s3" {
    key          = "network/ssh.tfstate"
    use_lockfile = true
  }
}

provider "aws" {}

variable "inline_ports" {
  type    = list(number)
  default = [443]
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_security_group" "bastion" {
  name   = "bastion"
  vpc_id = aws_vpc.main.id
}

# The examples' config trusts this address's inline rules.
resource "aws_security_group" "web" {
  name   = "web"
  vpc_id = aws_vpc.main.id

  dynamic "ingress" {
    for_each = var.inline_ports
    content {
      protocol    = "tcp"
      from_port   = ingress.value
      to_port     = ingress.value
      cidr_blocks = ["0.0.0.0/0"]
    }
  }
}

output "bastion" {
  value = aws_security_group.bastion.id
}

output "web" {
  value = aws_security_group.web.id
}
