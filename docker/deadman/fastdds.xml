<?xml version="1.0" encoding="UTF-8"?>
<!-- For the tests only, which kill and freeze processes. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="tests" is_default_profile="true">
    <rtps>
      <!-- No shared memory: a killed or frozen process may hold its locks. -->
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports><transport_id>udp</transport_id></userTransports>
      <builtin>
        <discovery_config>
          <!-- A stalled process must not be taken for one that is gone. -->
          <leaseDuration><sec>120</sec></leaseDuration>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
