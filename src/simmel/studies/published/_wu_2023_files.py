"""The SHA-256 of each file that the study reads."""

FILES = {
    "model/experiments/experiment1/experiment1.json": (
        "2a0c8b2e1bb2b3d0e543f05760fb306425b1d0a534c3a3e8cdb9905c6eb024d0"
    ),
    "model/grids/experiment1/1.txt": "f33f5c3cf98480219ff9b625a528bf6e93a020402e80ad94200ed97a31ed023f",
    "model/grids/experiment1/2.txt": "9f4faea4a758c3a3ceb32b7c73bc7f2528a4745cf7c3d26cf6e1de7b7fe1f896",
    "model/grids/experiment1/3.txt": "0b12dface74c87befaffa3565a6c26da3f889427c4dc68f40c6d9de0fdc36d96",
    "model/grids/experiment1/4.txt": "a8ae6f6da66dd423f06434b7038dd1e777bd7f321d13efd2d29194e0780835be",
    "model/grids/experiment1/5.txt": "32fb976983736a694e4ed900c5322476f316f5dc30ac106522773e8d92b1f919",
    "model/grids/experiment1/6.txt": "7e157d521856207961bc9ae042eba2047975c963c54258f08a5c1a85993fafa5",
    "model/grids/experiment1/7.txt": "ff193b32cb1dbf72bc13c38e52430aaebae7d9ed35111dc16735b09904cc5056",
    "model/grids/experiment1/8.txt": "f636e44433e05a6a58c4c7e25093d78be373ae7adb36772fa74e2b100c80b62e",
    "model/grids/experiment1/9.txt": "35d99ccbeae70ae6b23f8d9a1655da9785333586883cc4d5d4696b4bf61fc583",
    "model/grids/experiment1/10.txt": "97a45b4348e2bf2df6e640e58e13e5ecea831623bc3f99d18006596a45d5c22d",
    "model/grids/experiment1/11.txt": "74d54644643c1e5561d3dc02898221f884c4990a4b79974ea31546e59af96341",
    "model/grids/experiment1/12.txt": "d65a06cdd7651a6b0224dbf219f451fde7656fa73d84f999a040009ae055ff79",
    "model/grids/experiment1/13.txt": "da8d95e4761b086134322723446595bb0c8d74d46df5920e3cb96145f28709cb",
    "model/grids/experiment1/14.txt": "d523f24dff6e743b5413f83580e3bd535a4f9d7bd9afcbf910a2787b3b0a11da",
    "model/grids/experiment1/15.txt": "2d8821266d4447a0fbfed20c9212233a22f46e49c07b6b718801e72fb4726019",
    "model/grids/experiment1/16.txt": "67dec925f850c302168c8277745cfa67b170bfca2f12d774949351d690a4f74a",
    "model/grids/experiment1/17.txt": "3f8dcea7c7e4ba738bde03c05f33e879925f8425f6b571540b48ecf3d9007381",
    "model/grids/experiment1/18.txt": "e2765fe51f121e2308cd0efd935f471963a66372f22879acb704e7355121c0dd",
    "model/grids/experiment1/19.txt": "f382fcfcd0b1aa3736525baf678289c838aa786bd05738980065783fb8b873ba",
    "model/grids/experiment1/20.txt": "efba7316a7740af3205637948252395c2f57c2341e12ba4dd318a591d2af7298",
    "model/grids/experiment1/21.txt": "1dbfef39abd013c895938bedfd1e475e89ec4a336d16621c4b697fdad2ec14d8",
    "model/grids/experiment1/22.txt": "c95492ed6bdf9dc8bbc5e8aa7b45964c65bc0c64591da45c57e59040644b6867",
    "model/grids/experiment1/23.txt": "3c500dd8ab7f5cb45d26026989a4d0e17a55d3888eca8d1da8f9fcc8e20b9e8a",
    "model/grids/experiment1/24.txt": "c4717cdf1167956f795d3aebbd1e632f390b02d8ebe19a55a46a9e724bdc9243",
    "data/experiment1/counterfactual/trials.csv": "24ea5df497110b7b7b190a1761d94f57808b70aa3a96d5e8c20979a5f081427d",
    "data/experiment1/intention/trials.csv": "46d1b4d2db9062a6cb54f0513ab74b0607402ba604b3f2ccd37c773f27c1a1cc",
}
