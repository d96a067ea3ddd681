<PAMDataset>
  <PAMRasterBand band="1">
    <CategoryNames>
      <Category></Category>
      <Category>water</Category>
      <Category>forest</Category>
      <Category>grass</Category>
      <Category>urban</Category>
      <Category>sand</Category>
    </CategoryNames>
  </PAMRasterBand>
</PAMDataset>
