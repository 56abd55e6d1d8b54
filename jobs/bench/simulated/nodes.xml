<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 64 hosts of 64 cores, each with a 100 Gbit/s full-duplex link to a switch that never blocks. Within a host, every
     message moves at 2 GB/s. nodes.txt, which the build writes, fills one host after another with ranks. -->
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-63" speed="1Gf" core="64" bw="100Gbps" lat="1us"
           sharing_policy="SPLITDUPLEX" loopback_bw="2GBps" loopback_lat="0.3us"/>
</platform>
