<?xml version="1.0" encoding="UTF-8"?>
<!-- A cluster of one machine. share/doc/heddle/installing.md says how to add more. -->
<configuration>
  <!-- Whoever can connect from these networks can run commands under any name. -->
  <property>
    <name>heddle.security.trusted-networks</name>
    <value>127.0.0.0/8</value>
  </property>
  <property>
    <name>yarn.resourcemanager.hostname</name>
    <value>localhost</value>
  </property>
  <property>
    <name>yarn.nodemanager.hostname</name>
    <value>localhost</value>
  </property>

  <!-- systemd makes these folders, and names them in each daemon's environment. -->
  <property>
    <name>hadoop.tmp.dir</name>
    <value>${env.STATE_DIRECTORY:-/var/lib/heddle}</value>
  </property>
  <property>
    <name>yarn.nodemanager.log-dirs</name>
    <value>${env.LOGS_DIRECTORY:-/var/log/heddle-node}</value>
  </property>

  <property>
    <name>yarn.node-labels.enabled</name>
    <value>true</value>
  </property>
  <property>
    <name>yarn.node-labels.fs-store.root-dir</name>
    <value>file://${hadoop.tmp.dir}/node-labels</value>
  </property>
</configuration>
