<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's default shared-memory segment (512 KB) is smaller than one 640x480 colour image, so frames get lost.
     The nodes use this profile unless you have one of your own. UDP stays, for discovery and for other machines;
     the nodes restrict it to loopback unless the network is open. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>emc_gaze_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>emc_gaze_udp</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="emc_gaze" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>emc_gaze_shared_memory</transport_id>
        <transport_id>emc_gaze_udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <!-- A starting process greets its peers before it listens, and so often misses their answers.
           It then waits for their next announcement, which by default is up to 3 s away. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>500000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <!-- A new client's request can arrive before its discovery does. By default the reply is dropped after 0.1 s. -->
  <data_writer profile_name="service">
    <qos>
      <reliability>
        <max_blocking_time>
          <sec>4</sec>
          <nanosec>0</nanosec>
        </max_blocking_time>
      </reliability>
    </qos>
  </data_writer>
</profiles>
