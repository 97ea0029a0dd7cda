"""The six panes, in the words of HotSpot and from its log."""
