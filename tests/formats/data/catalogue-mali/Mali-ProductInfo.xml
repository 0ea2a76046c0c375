<?xml version="1.0" ?>
<ProductInfoList>
  <ProductInfo><Name>Mali-X10</Name><DatabaseKey>Mali-X10</DatabaseKey></ProductInfo>
  <ProductInfo><Name>Mali X2</Name><Name>Immortalis-X2</Name><DatabaseKey>Mali X2</DatabaseKey></ProductInfo>
</ProductInfoList>
