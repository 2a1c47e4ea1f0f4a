"""Copy-paste augmentation: a laboratory's colonies, cut out by SAM and laid on its empty dishes."""
