#cloud-config
# User data for Ubuntu Server 24.04 on an EC2 g4dn or g5 instance. Set SOURCE below, and see docs/systemd.md.
# Put no key here: any process on the instance can read its user data.

package_update: true
packages: [git, python3-venv, ubuntu-drivers-common]

write_files:
  - path: /usr/local/sbin/install-gobot
    permissions: "0755"
    content: |
      #!/bin/sh
      set -eu
      SOURCE=""   # the Git address of gobot
      : "${SOURCE:?set SOURCE in /usr/local/sbin/install-gobot, and run it again}"

      # The driver is all that the system needs. CUDA and cuDNN come with tensorflow[and-cuda], in the gpu extra.
      ubuntu-drivers install
      apt-get install -y nvidia-modprobe || true   # the unit uses it if it is there

      id gobot || useradd --system --home-dir /var/lib/gobot --shell /usr/sbin/nologin gobot
      [ -d /opt/gobot-source ] || git clone "$SOURCE" /opt/gobot-source
      cd /opt/gobot-source
      python3 -m venv /opt/gobot
      /opt/gobot/bin/pip install --no-cache-dir '.[gpu]'
      ln -sf /opt/gobot/bin/gobot /usr/local/bin/gobot
      [ -f /etc/gobot/gobot.yaml ] || install -D -m 644 config/ec2-gpu.yaml /etc/gobot/gobot.yaml
      install -m 644 systemd/gobot.service /etc/systemd/system/

runcmd:
  - [/usr/local/sbin/install-gobot]

# To load the driver.
power_state:
  mode: reboot
