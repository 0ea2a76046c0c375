<?xml version="1.0" ?>
<CounterInfoList>
  <CounterInfo>
    <MachineName>MaliBeatSize</MachineName>
    <Units>bytes</Units>
    <Equation>16</Equation>
    <SupportedGPUs><GPU>Mali-X10</GPU></SupportedGPUs>
  </CounterInfo>
  <CounterInfo>
    <MachineName>MaliBeatSize</MachineName>
    <Units>bytes</Units>
    <Equation>32</Equation>
    <SupportedGPUs><GPU>Mali X2</GPU></SupportedGPUs>
  </CounterInfo>
</CounterInfoList>
